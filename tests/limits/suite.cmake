target_sources(limits_tests PRIVATE ess/random_run.cpp ess/recording.cpp)
