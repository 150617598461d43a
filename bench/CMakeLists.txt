add_executable(att_scan att_scan.c)
target_link_libraries(att_scan PRIVATE kerntape_watch)

add_executable(bench_scan scan.c)
target_include_directories(bench_scan PRIVATE ${PROJECT_SOURCE_DIR}/tests)
target_link_libraries(bench_scan PRIVATE kerntape_device)

add_executable(bench_long_tape long_tape.c)
target_link_libraries(bench_long_tape PRIVATE kerntape_tape)
