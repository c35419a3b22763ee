# Compiler and linker settings shared by every target.

set(CMAKE_CXX_FLAGS_RELEASE "-O2 -DNDEBUG")
add_compile_options(-Wall -Wextra -Wno-missing-field-initializers)

find_program(CCACHE ccache)
if(CCACHE)
  set(CMAKE_CXX_COMPILER_LAUNCHER env CCACHE_BASEDIR=${PROJECT_SOURCE_DIR} CCACHE_NOHASHDIR=1 CCACHE_DEPEND=1
      CCACHE_SLOPPINESS=pch_defines,time_macros,include_file_mtime,include_file_ctime ${CCACHE})
endif()

# GCC spends a quarter of its time collecting garbage, unless it may let a gigabyte gather.
if(CMAKE_CXX_COMPILER_ID STREQUAL GNU AND NOT CMAKE_DISABLE_PRECOMPILE_HEADERS)
  add_compile_options(--param=ggc-min-heapsize=1048576)
endif()

find_program(MOLD mold)
if(MOLD)
  add_link_options(-fuse-ld=mold)
endif()
add_link_options(LINKER:--as-needed)

option(CUBIT_QUICK "Leave unoptimized the layers that do not loop over rows, to compile sooner" OFF)

set(CUBIT_SANITIZE "" CACHE STRING "Sanitizers to build with, as -fsanitize takes them")
if(CUBIT_SANITIZE)
  add_compile_options(-Og -g1 -DNDEBUG -fsanitize=${CUBIT_SANITIZE} -fno-sanitize-recover=all)
  add_link_options(-fsanitize=${CUBIT_SANITIZE})
endif()
if(CUBIT_SANITIZE STREQUAL thread)
  add_link_options(LINKER:--version-script=${CMAKE_CURRENT_LIST_DIR}/races.map)
endif()
