"""The bundled models: their architectures and their catalogue."""
