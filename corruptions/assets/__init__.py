"""What the effects paint with: pictures, object banks, 3D props, textures and demo streets."""
