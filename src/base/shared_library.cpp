#include "base/shared_library.hpp"

#include <dlfcn.h>

#include "base/error.hpp"

namespace cubit {

SharedLibrary::SharedLibrary(std::string file, const std::string& remedy)
    : file_(std::move(file)), handle_(::dlopen(file_.c_str(), RTLD_NOW | RTLD_LOCAL)) {
  if (handle_ == nullptr) {
    throw UserError(ErrorCode::kUnsupported, "Cannot load {}. {}", ::dlerror(), remedy);
  }
}

void* SharedLibrary::symbol(const char* name) const {
  void* found = ::dlsym(handle_, name);
  if (found == nullptr) {
    throw UserError(ErrorCode::kUnsupported, "{} has no function {}. Install a version that has.", file_,
                    name);
  }
  return found;
}

}  // namespace cubit
