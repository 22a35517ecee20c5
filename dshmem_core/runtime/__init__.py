"""What one `Memory` is made of: its settings, its plugins, its store and the hosts' sessions."""
