pkg_check_modules(hwloc REQUIRED IMPORTED_TARGET GLOBAL hwloc)
swathe_layer(schedule USES memory LIBRARIES PkgConfig::hwloc)
