"""Works out a config and a first feature for a project that has an operator already."""
