# The plain definitions run by brute force on every random case.
set_source_files_properties(models/plain_models.cpp PROPERTIES COMPILE_OPTIONS -O1)
