# The generated code is thrown away, so it is not formatted.
post_hooks: []
