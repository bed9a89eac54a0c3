include(plugin.cmake)
