add_executable(guard_strategies guard_strategies.cc)
target_link_libraries(guard_strategies PRIVATE swathe_expr)

add_executable(small_queries small_queries.cc)
target_link_libraries(small_queries PRIVATE swathe::swathe)

add_executable(machine_limits machine_limits.cc)
