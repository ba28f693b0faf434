# Builds everything under ThreadSanitizer, with plain threads in place of oneTBB.
add_compile_options(-fsanitize=thread)
add_link_options(-fsanitize=thread)
foreach(header blocked_range enumerable_thread_specific global_control info parallel_for
    parallel_invoke parallel_pipeline parallel_sort task_arena task_group)
  file(CONFIGURE OUTPUT races/tbb/${header}.h
    CONTENT "#include \"${PROJECT_SOURCE_DIR}/tests/races/tbb_on_threads.hpp\"\n")
endforeach()
include_directories(BEFORE ${PROJECT_BINARY_DIR}/races)
