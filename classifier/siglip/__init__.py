"""SigLIP (Zhai et al., ICCV 2023), which embeds pictures and texts in one space. The `full` model looks through it."""
