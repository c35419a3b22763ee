#pragma once

#include "base/error.hpp"

namespace cubit::http {

/// A refusal with its own HTTP status, where the usual one for its code will not do.
class StatusError : public UserError {
 public:
  StatusError(int status, const UserError& error) : UserError(error), status_(status) {}
  int status() const { return status_; }

 private:
  int status_;
};

}  // namespace cubit::http
