<?xml version="1.0"?>
<!-- A small arm with a gripper. Try: simstage render arm.urdf -o arm.png -->
<robot name="arm">
  <material name="orange"><color rgba="0.95 0.45 0.1 1"/></material>
  <material name="graphite"><color rgba="0.25 0.26 0.28 1"/></material>
  <material name="silver"><color rgba="0.8 0.8 0.82 1"/></material>

  <link name="base">
    <inertial>
      <origin xyz="0 0 0.03"/>
      <mass value="3"/>
      <inertia ixx="0.006975" ixy="0" ixz="0" iyy="0.006975" iyz="0" izz="0.01215"/>
    </inertial>
    <visual>
      <origin xyz="0 0 0.03"/>
      <geometry><cylinder radius="0.09" length="0.06"/></geometry>
      <material name="graphite"/>
    </visual>
    <collision>
      <origin xyz="0 0 0.03"/>
      <geometry><cylinder radius="0.09" length="0.06"/></geometry>
    </collision>
  </link>

  <joint name="waist" type="revolute">
    <parent link="base"/>
    <child link="turret"/>
    <origin xyz="0 0 0.06"/>
    <axis xyz="0 0 1"/>
    <limit lower="-3" upper="3" effort="30" velocity="3"/>
    <dynamics damping="0.5"/>
  </joint>
  <link name="turret">
    <inertial>
      <origin xyz="0 0 0.05"/>
      <mass value="1.5"/>
      <inertia ixx="0.0026" ixy="0" ixz="0" iyy="0.0026" iyz="0" izz="0.0027"/>
    </inertial>
    <visual>
      <origin xyz="0 0 0.05"/>
      <geometry><cylinder radius="0.06" length="0.1"/></geometry>
      <material name="silver"/>
    </visual>
    <collision>
      <origin xyz="0 0 0.05"/>
      <geometry><cylinder radius="0.06" length="0.1"/></geometry>
    </collision>
  </link>

  <joint name="shoulder" type="revolute">
    <parent link="turret"/>
    <child link="upper_arm"/>
    <origin xyz="0 0 0.12" rpy="0 -1.1 0"/>
    <axis xyz="0 1 0"/>
    <limit lower="-1" upper="1.2" effort="30" velocity="3"/>
    <dynamics damping="0.5"/>
  </joint>
  <link name="upper_arm">
    <inertial>
      <origin xyz="0.15 0 0"/>
      <mass value="1.2"/>
      <inertia ixx="0.00061" ixy="0" ixz="0" iyy="0.00925" iyz="0" izz="0.00936"/>
    </inertial>
    <visual>
      <origin xyz="0.15 0 0"/>
      <geometry><box size="0.3 0.06 0.05"/></geometry>
      <material name="orange"/>
    </visual>
    <collision>
      <origin xyz="0.15 0 0"/>
      <geometry><box size="0.3 0.06 0.05"/></geometry>
    </collision>
    <visual>
      <origin rpy="1.5708 0 0"/>
      <geometry><cylinder radius="0.05" length="0.1"/></geometry>
      <material name="graphite"/>
    </visual>
  </link>

  <joint name="elbow" type="revolute">
    <parent link="upper_arm"/>
    <child link="forearm"/>
    <origin xyz="0.3 0 0" rpy="0 1.4 0"/>
    <axis xyz="0 1 0"/>
    <limit lower="-2" upper="1.1" effort="15" velocity="3"/>
    <dynamics damping="0.2"/>
  </joint>
  <link name="forearm">
    <inertial>
      <origin xyz="0.125 0 0"/>
      <mass value="0.7"/>
      <inertia ixx="0.0002115" ixy="0" ixz="0" iyy="0.003739" iyz="0" izz="0.003764"/>
    </inertial>
    <visual>
      <origin xyz="0.125 0 0"/>
      <geometry><box size="0.25 0.045 0.04"/></geometry>
      <material name="orange"/>
    </visual>
    <collision>
      <origin xyz="0.125 0 0"/>
      <geometry><box size="0.25 0.045 0.04"/></geometry>
    </collision>
    <visual>
      <origin rpy="1.5708 0 0"/>
      <geometry><cylinder radius="0.04" length="0.08"/></geometry>
      <material name="graphite"/>
    </visual>
  </link>

  <joint name="wrist" type="revolute">
    <parent link="forearm"/>
    <child link="hand"/>
    <origin xyz="0.25 0 0" rpy="0 0.6 0"/>
    <axis xyz="0 1 0"/>
    <limit lower="-2" upper="1.4" effort="5" velocity="4"/>
    <dynamics damping="0.05"/>
  </joint>
  <link name="hand">
    <inertial>
      <origin xyz="0.045 0 0"/>
      <mass value="0.3"/>
      <inertia ixx="0.0002806" ixy="0" ixz="0" iyy="7.063e-05" iyz="0" izz="0.00029"/>
    </inertial>
    <visual>
      <origin xyz="0.045 0 0"/>
      <geometry><box size="0.04 0.1 0.035"/></geometry>
      <material name="silver"/>
    </visual>
    <collision>
      <origin xyz="0.045 0 0"/>
      <geometry><box size="0.04 0.1 0.035"/></geometry>
    </collision>
    <visual>
      <origin rpy="1.5708 0 0"/>
      <geometry><cylinder radius="0.03" length="0.06"/></geometry>
      <material name="graphite"/>
    </visual>
  </link>

  <joint name="left_slide" type="prismatic">
    <parent link="hand"/>
    <child link="left_finger"/>
    <origin xyz="0.065 0.04 0"/>
    <axis xyz="0 -1 0"/>
    <limit lower="0" upper="0.035" effort="40" velocity="0.2"/>
    <dynamics damping="2"/>
  </joint>
  <link name="left_finger">
    <inertial>
      <origin xyz="0.03 0 0"/>
      <mass value="0.03"/>
      <inertia ixx="1.25e-06" ixy="0" ixz="0" iyy="1e-05" iyz="0" izz="9.25e-06"/>
    </inertial>
    <visual>
      <origin xyz="0.03 0 0"/>
      <geometry><box size="0.06 0.01 0.02"/></geometry>
      <material name="graphite"/>
    </visual>
    <collision>
      <origin xyz="0.03 0 0"/>
      <geometry><box size="0.06 0.01 0.02"/></geometry>
    </collision>
  </link>

  <joint name="right_slide" type="prismatic">
    <parent link="hand"/>
    <child link="right_finger"/>
    <origin xyz="0.065 -0.04 0"/>
    <axis xyz="0 1 0"/>
    <limit lower="0" upper="0.035" effort="40" velocity="0.2"/>
    <dynamics damping="2"/>
    <mimic joint="left_slide"/>
  </joint>
  <link name="right_finger">
    <inertial>
      <origin xyz="0.03 0 0"/>
      <mass value="0.03"/>
      <inertia ixx="1.25e-06" ixy="0" ixz="0" iyy="1e-05" iyz="0" izz="9.25e-06"/>
    </inertial>
    <visual>
      <origin xyz="0.03 0 0"/>
      <geometry><box size="0.06 0.01 0.02"/></geometry>
      <material name="graphite"/>
    </visual>
    <collision>
      <origin xyz="0.03 0 0"/>
      <geometry><box size="0.06 0.01 0.02"/></geometry>
    </collision>
  </link>

  <!-- A link with no mass is only a frame: here, the point between the fingertips. -->
  <joint name="tool_mount" type="fixed">
    <parent link="hand"/>
    <child link="tool"/>
    <origin xyz="0.115 0 0"/>
  </joint>
  <link name="tool"/>
</robot>
