"""The parts of maint/generate."""
