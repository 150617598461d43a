# The files in template/ are not part of kerntape: it copies them into each reproducer.
file(GLOB sources CONFIGURE_DEPENDS *.c)
add_library(kerntape_replay STATIC ${sources})
target_link_libraries(kerntape_replay PUBLIC kerntape_analysis kerntape_device)

foreach(file compile.c cuda.c hip.c main.c opencl.c reproducer.h rules.mk support.c textures.c)
  string(MAKE_C_IDENTIFIER template_${file} symbol)
  kerntape_embed(kerntape_replay ${symbol} template/${file})
endforeach()
