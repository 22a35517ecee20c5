"""`dshmem ui`, as a real process, driven in headless Chromium. As a package, its tests can share one browser."""
