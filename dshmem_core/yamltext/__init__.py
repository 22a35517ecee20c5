"""Reading YAML and editing it as text, so that a write keeps every byte that it does not change. It knows no facts."""
