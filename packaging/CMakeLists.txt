# What `cmake --install` and `cpack` ship. The program finds its libraries and the console from its own place, so
# the folders below are fixed, and the whole may be moved.

set(CMAKE_INSTALL_DEFAULT_COMPONENT_NAME cubit)
set(licenses share/doc/cubit/licenses)

# As a file, not a target: CMake would pad the built program's run path with an entry that means "the current folder".
install(PROGRAMS $<TARGET_FILE:cubit> DESTINATION bin)
install(CODE [[
  set(program "$ENV{DESTDIR}${CMAKE_INSTALL_PREFIX}/bin/cubit")
  execute_process(COMMAND patchelf --set-rpath "$ORIGIN/../lib/cubit" "${program}" COMMAND_ERROR_IS_FATAL ANY)
]])
install(IMPORTED_RUNTIME_ARTIFACTS duckdb LIBRARY DESTINATION lib/cubit)
install(DIRECTORY ${PROJECT_BINARY_DIR}/console DESTINATION share/cubit)
install(FILES completions/cubit.bash DESTINATION share/bash-completion/completions RENAME cubit)
install(FILES completions/_cubit DESTINATION share/zsh/vendor-completions)

install(DIRECTORY ../include/ DESTINATION include)
install(FILES ../README.md ../CHANGELOG.md ../LICENSE DESTINATION share/doc/cubit)
install(FILES ../LICENSE DESTINATION share/doc/cubit RENAME copyright)
install(DIRECTORY ../docs ../examples DESTINATION share/doc/cubit USE_SOURCE_PERMISSIONS)

install(DIRECTORY licenses/ DESTINATION ${licenses})
install(FILES ${PROJECT_BINARY_DIR}/console/licenses.txt DESTINATION ${licenses} RENAME console.txt)
# Debian's notices for what is compiled into the program, or lies beside it. Boost asks for none in a binary.
foreach(package libbsd libcli11 libedit libfmt libhwy libisal libjemalloc libmd libncurses libsimdjson
    libsoci libsodium libsqlite3 libtbb libthrift libxxhash libyaml-cpp libzstd nlohmann-json3 zlib1g)
  file(REAL_PATH /usr/share/doc/${package}-dev/copyright notice)
  install(FILES ${notice} DESTINATION ${licenses} RENAME ${package}.txt)
endforeach()

# Other systems have other versions of these. The .deb depends on Debian's instead.
install(IMPORTED_RUNTIME_ARTIFACTS fmt::fmt simdjson::simdjson TBB::tbb yaml-cpp
  LIBRARY DESTINATION lib/cubit COMPONENT libraries)
# Loaded on first use, but gzip must always work.
file(REAL_PATH ${libisal_LINK_LIBRARIES} isal)
install(FILES ${isal} DESTINATION lib/cubit RENAME libisal.so.2 COMPONENT libraries)

set(CPACK_GENERATOR DEB TGZ)
set(CPACK_PACKAGE_DIRECTORY ${PROJECT_BINARY_DIR}/packages)
set(CPACK_PACKAGE_FILE_NAME cubit-${PROJECT_VERSION}-linux-${CMAKE_SYSTEM_PROCESSOR})
set(CPACK_PACKAGE_CONTACT "The cubit maintainers")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "OLAP cube engine")
set(CPACK_PROJECT_CONFIG_FILE ${CMAKE_CURRENT_SOURCE_DIR}/generators.cmake)
set(CPACK_INSTALL_DEFAULT_DIRECTORY_PERMISSIONS
  OWNER_READ OWNER_WRITE OWNER_EXECUTE GROUP_READ GROUP_EXECUTE WORLD_READ WORLD_EXECUTE)

set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_COMPRESSION_TYPE zstd)
set(CPACK_DEBIAN_PACKAGE_SECTION database)
set(CPACK_DEBIAN_PACKAGE_DESCRIPTION "cubit answers SQL from pre-aggregated cubes, exactly as the raw rows would.")
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_DEPENDS libisal2)
# Those that are loaded on first use.
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS
  "ca-certificates, libcurl4, libidn12, libldap-2.5-0, libmemcached11, libodbc2, libpq5, librdkafka1")
include(CPack)
