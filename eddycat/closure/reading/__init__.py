"""Reading cases: profiles of channels, and RANS solutions on meshes."""
