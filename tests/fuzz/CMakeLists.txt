# One libFuzzer program for each *_fuzz.cpp. Configure with Clang and -DPLUMBLINE_FUZZ=ON, then:
#   build/tests/fuzz/edn_fuzz -max_total_time=600 CORPUS tests/fuzz/seeds/edn
set(sanitizers -fsanitize=address,undefined -fno-sanitize-recover=all)
foreach(layer base core formats ess ltl)
  target_compile_options(plumbline_${layer} PRIVATE -g -fsanitize=fuzzer-no-link ${sanitizers})
endforeach()
target_link_options(plumbline PUBLIC ${sanitizers})

file(GLOB fuzz_sources CONFIGURE_DEPENDS *_fuzz.cpp)
foreach(source IN LISTS fuzz_sources)
  cmake_path(GET source STEM name)
  add_executable(${name} ${source})
  target_compile_options(${name} PRIVATE -g -fsanitize=fuzzer ${sanitizers})
  target_link_options(${name} PRIVATE -fsanitize=fuzzer)
  target_link_libraries(${name} PRIVATE plumbline_internal)
endforeach()
target_link_libraries(json_pieces_fuzz PRIVATE simdjson::simdjson)
