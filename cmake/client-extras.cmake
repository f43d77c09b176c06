include("${ers_bridge_DIR}/client.cmake")
