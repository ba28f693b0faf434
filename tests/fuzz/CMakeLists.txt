# One libFuzzer program for each *_fuzz.cpp. Configure with Clang and -DPLUMBLINE_FUZZ=ON, then:
#   build/tests/fuzz/edn_fuzz -max_total_time=600 CORPUS tests/fuzz/seeds/edn
# Each is also a test that runs its seeds. A build that names its own sanitizers is left as it is,
# without the coverage that guides a search for new inputs.
if(NOT CMAKE_CXX_FLAGS MATCHES -fsanitize)
  set(sanitizers -fsanitize=address,undefined -fno-sanitize-recover=all)
  foreach(layer base core formats ess ltl)
    target_compile_options(plumbline_${layer} PRIVATE -g -fsanitize=fuzzer-no-link ${sanitizers})
  endforeach()
  target_link_options(plumbline PUBLIC ${sanitizers})
endif()

file(GLOB fuzz_sources CONFIGURE_DEPENDS *_fuzz.cpp)
foreach(source IN LISTS fuzz_sources)
  cmake_path(GET source STEM name)
  add_executable(${name} ${source})
  target_compile_options(${name} PRIVATE -g -fsanitize=fuzzer ${sanitizers})
  target_link_options(${name} PRIVATE -fsanitize=fuzzer)
  target_link_libraries(${name} PRIVATE plumbline_internal)
  string(REPLACE _fuzz "" reader ${name})
  file(GLOB seeds CONFIGURE_DEPENDS seeds/${reader}/*)
  add_test(NAME seeds-${reader} COMMAND ${name} -runs=1 ${seeds})
endforeach()
target_link_libraries(json_pieces_fuzz PRIVATE simdjson::simdjson)
