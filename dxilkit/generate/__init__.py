"""Source text that an application needs to run its shaders: headers, root signatures and input layouts."""
