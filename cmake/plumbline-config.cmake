include(CMakeFindDependencyMacro)

find_dependency(fmt)
find_dependency(OpenSSL COMPONENTS Crypto)
find_dependency(simdjson)
find_dependency(TBB)
find_dependency(PkgConfig)
pkg_check_modules(yaml REQUIRED QUIET IMPORTED_TARGET yaml-0.1)
pkg_check_modules(xxhash REQUIRED QUIET IMPORTED_TARGET libxxhash)
pkg_check_modules(compression REQUIRED QUIET IMPORTED_TARGET zlib libzstd)

include(${CMAKE_CURRENT_LIST_DIR}/plumbline-targets.cmake)
