rosbag2_bagfile_information:
  compression_format: ''
  compression_mode: ''
  custom_data: null
  duration:
    nanoseconds: 1500000023
  files:
  - duration:
      nanoseconds: 1500000023
    message_count: 257
    path: recording.mcap
    starting_time:
      nanoseconds_since_epoch: 0
  message_count: 257
  relative_file_paths:
  - recording.mcap
  ros_distro: rosbags
  starting_time:
    nanoseconds_since_epoch: 0
  storage_identifier: mcap
  topics_with_message_count:
  - message_count: 1
    topic_metadata:
      name: /ers/session
      offered_qos_profiles: ''
      serialization_format: cdr
      type: std_msgs/msg/String
      type_description_hash: 
        RIHS01_df668c740482bbd48fb39d76a70dfd4bd59db1288021743503259e948f6b1a18
  - message_count: 16
    topic_metadata:
      name: /vehicle_poses
      offered_qos_profiles: ''
      serialization_format: cdr
      type: ers_bridge/msg/VehiclePoseArray
      type_description_hash: 
        RIHS01_89db88ce8da0a804b9628379a0b9d25b77d9bc1b22f5ca6c226a955d9c005a11
  - message_count: 16
    topic_metadata:
      name: /ers/steps
      offered_qos_profiles: ''
      serialization_format: cdr
      type: std_msgs/msg/String
      type_description_hash: 
        RIHS01_df668c740482bbd48fb39d76a70dfd4bd59db1288021743503259e948f6b1a18
  - message_count: 16
    topic_metadata:
      name: /ers/traffic
      offered_qos_profiles: ''
      serialization_format: cdr
      type: std_msgs/msg/UInt8MultiArray
      type_description_hash: 
        RIHS01_5687e861b8d307a5e48b7515467ae7a5fc2daf805bd0ce6d8e9e604bade9f385
  - message_count: 110
    topic_metadata:
      name: /ers/receptions
      offered_qos_profiles: ''
      serialization_format: cdr
      type: ers_bridge/msg/Reception
      type_description_hash: 
        RIHS01_e1d26f0b369687e021d4d1628bed020d85088cdf3f430c351b4b46f4698be582
  - message_count: 97
    topic_metadata:
      name: /ers/transmissions
      offered_qos_profiles: ''
      serialization_format: cdr
      type: ers_bridge/msg/Transmission
      type_description_hash: 
        RIHS01_6a3c2450bf7cfdcd93bf7f98ac1d109996be02734bf19d1509468d8a95dbb43c
  - message_count: 1
    topic_metadata:
      name: /ers/summary
      offered_qos_profiles: ''
      serialization_format: cdr
      type: std_msgs/msg/String
      type_description_hash: 
        RIHS01_df668c740482bbd48fb39d76a70dfd4bd59db1288021743503259e948f6b1a18
  version: 8
