add_library(capture_rig STATIC rig.c)
target_link_libraries(capture_rig PUBLIC kerntape_capture double_engine)
kerntape_tests(capture_rig)
