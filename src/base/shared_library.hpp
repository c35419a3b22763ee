#pragma once

#include <string>

namespace cubit {

/// A library that is loaded when first needed, and for good, so that commands which do not use it neither
/// wait for it nor need it installed. Keep one in a function's static struct, with CUBIT_IMPORT members.
class SharedLibrary {
 public:
  /// Throws UserError(kUnsupported), which ends with `remedy`, if `file` cannot be loaded.
  SharedLibrary(std::string file, const std::string& remedy);

  /// Throws UserError(kUnsupported) if there is none of that name.
  template <class Function>
  Function* function(const char* name) const {
    return reinterpret_cast<Function*>(symbol(name));
  }

 private:
  void* symbol(const char* name) const;

  std::string file_;
  void* handle_;
};

}  // namespace cubit

/// Declares a member that points to the C function `name` of the SharedLibrary member `library`.
#define CUBIT_IMPORT(name) decltype(&::name) name = library.function<decltype(::name)>(#name)
