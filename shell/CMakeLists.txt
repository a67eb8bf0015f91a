find_package(CLI11 REQUIRED)

add_executable(swathe formats.cc main.cc options.cc prompt.cc runner.cc)
target_link_libraries(swathe PRIVATE swathe::swathe CLI11::CLI11 fmt::fmt)
set_target_properties(swathe PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
# CLI11 runs once, and optimizing it would double the time to build the command.
set_property(SOURCE options.cc PROPERTY COMPILE_OPTIONS -O0)
