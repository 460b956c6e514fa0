target_sources(linrail_core PRIVATE device.c)
