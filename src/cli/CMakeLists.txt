file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.c)
add_library(kerntape_cli STATIC ${sources})
target_compile_definitions(kerntape_cli PRIVATE KERNTAPE_LIBRARY_FOLDER="${KERNTAPE_LIBRARY_FOLDER}")
target_link_libraries(kerntape_cli PUBLIC kerntape_workflow kerntape_watch kerntape_replay kerntape_analysis
                      kerntape_capture dependency::jansson dependency::zlib)
# Nothing refers to a command, so the program takes every object.
add_executable(kerntape $<TARGET_OBJECTS:kerntape_cli>)
target_link_libraries(kerntape PRIVATE kerntape_cli)
if(KERNTAPE_SANITIZE)
  # Relocating the sanitizers' tables takes a quarter of each start, and tests make thousands.
  target_link_options(kerntape PRIVATE -no-pie)
endif()
kerntape_embed(kerntape_cli html_template html/page.html)
kerntape_embed(kerntape_cli html_style html/page.css)
kerntape_embed(kerntape_cli html_script html/elements.js html/findings.js html/route.js html/steps.js
               html/grid.js html/timeline.js html/growth.js html/drift.js html/heat_map.js
               html/tensor_map.js html/source.js html/page.js)
kerntape_embed(kerntape_cli completion_bash help/completion.bash)

# The program writes its own manual pages and completion scripts.
set(share ${PROJECT_BINARY_DIR}/share)
set(bash_script ${share}/bash-completion/completions/kerntape)
set(zsh_script ${share}/zsh/site-functions/_kerntape)
file(MAKE_DIRECTORY ${share}/bash-completion/completions ${share}/zsh/site-functions)
add_custom_command(OUTPUT ${share}/man/man1/kerntape.1 ${bash_script} ${zsh_script}
  COMMAND kerntape help --man ${share}/man/man1
  COMMAND kerntape completion bash > ${bash_script}
  COMMAND kerntape completion zsh > ${zsh_script}
  DEPENDS kerntape COMMENT "Writing the manual pages and completion scripts")
add_custom_target(manual ALL DEPENDS ${share}/man/man1/kerntape.1)
install(DIRECTORY ${share}/man/man1 DESTINATION ${CMAKE_INSTALL_MANDIR})
install(DIRECTORY ${share}/bash-completion ${share}/zsh DESTINATION ${CMAKE_INSTALL_DATADIR})
