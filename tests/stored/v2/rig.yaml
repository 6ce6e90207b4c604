format_version: 1
images: "{split}/demo/{name}_leftImg8bit.png"
labels: "{split}/demo/{name}_gtFine_labelIds.png"
classes: cityscapes-ids
camera: {width_px: 1024, height_px: 512, fx_px: 1131, fy_px: 1131, u0_px: 548, v0_px: 256,
         horizon_row_px: 213, height_m: 1.22}
