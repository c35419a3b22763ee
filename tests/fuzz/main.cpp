#include <cstdint>
#include <cstdlib>

#include "fuzz/target.hpp"

/// libFuzzer's entry. CUBIT_FUZZ_TARGET names the target.
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* bytes, std::size_t size) {
  static const cubit::fuzz::Run kRun = [] {
    const char* name = std::getenv("CUBIT_FUZZ_TARGET");
    cubit::ensure(name != nullptr && cubit::fuzz::targets().contains(name),
                  "set CUBIT_FUZZ_TARGET to the name of a folder in tests/fuzz/seeds");
    return cubit::fuzz::targets().at(name);
  }();
  cubit::fuzz::accepts([&] { kRun({reinterpret_cast<const char*>(bytes), size}); });
  return 0;
}
