kerntape_layer(device kerntape_code kerntape_tape)

set(scan_body ../tape/digest_definition.h scan_layout.h scan_kernel.h)
kerntape_embed(kerntape_device scan_ptx scan.ptx)
kerntape_embed(kerntape_device scan_address_source dialect/hip.h ${scan_body} scan_save.h
               scan_entries.h)
kerntape_embed(kerntape_device scan_opencl_source dialect/opencl.h ${scan_body} opencl/scan_entry.cl)

set(sketch_body ../tape/digest_definition.h ../tape/sketch_layout.h ../tape/sketch_definition.h
    sketch_batch.h)
kerntape_embed(kerntape_device sketch_ptx sketch.ptx)
kerntape_embed(kerntape_device sketch_address_source dialect/hip.h ${sketch_body} sketch_entry.h)
kerntape_embed(kerntape_device sketch_opencl_source dialect/opencl.h ${sketch_body}
               opencl/sketch_entry.cl)
