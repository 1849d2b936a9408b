<?xml version="1.0"?>
<!-- Every element -- and attribute. -->
<robot name="every form">
  <material name="red"><color rgba="1 0 0 0.5"/><texture filename="t.png"/></material>
  <link name="world"/>
  <link name="a"/>
  <link name="b">
    <inertial><origin xyz="0 0 1" rpy="1 2 3"/><mass value="2"/>
      <inertia ixx="2" ixy="0.1" ixz="0" iyy="3" iyz="0" izz="4"/></inertial>
    <visual name="v"><geometry><box size="1 2 3"/></geometry><material name="red"/></visual>
    <collision><origin quat_xyzw="0 0 1 1"/><geometry><capsule radius="1" length="2"/></geometry></collision>
  </link>
  <link name="c"><collision><geometry><cylinder radius="1" length="2"/></geometry></collision></link>
  <link name="d"><inertial><mass value="1"/></inertial><visual><geometry><sphere radius="1"/></geometry></visual></link>
  <link name="e"><visual><geometry><mesh filename="package://p/m.stl" scale="1 -1 1"/></geometry></visual></link>
  <link name="f"><collision><geometry><mesh filename="file:///m\a.DAE"/></geometry></collision></link>
  <link name="g"/>
  <link name="h"/>
  <joint name="0" type="fixed"><parent link="world"/><child link="a"/></joint>
  <joint name="1" type="revolute"><parent link="a"/><child link="b"/><axis xyz="0 -1 1"/>
    <limit lower="0.1" upper="2" effort="5" velocity="3"/><dynamics damping="1" friction="2"/></joint>
  <joint name="2" type="prismatic"><parent link="b"/><child link="c"/><origin xyz="1 2 3"/>
    <limit lower="-1" upper="inf"/><mimic joint="1" multiplier="2" offset="1"/></joint>
  <joint name="3" type="continuous"><parent link="b"/><child link="d"/><mimic joint="2"/></joint>
  <joint name="4" type="planar"><parent link="d"/><child link="e"/></joint>
  <joint name="5" type="floating"><parent link="a"/><child link="f"/></joint>
  <joint name="6" type="spherical"><parent link="f"/><child link="g"/></joint>
  <joint name="7" type="fixed"><parent link="b"/><child link="h"/><calibration rising="1"/></joint>
  <gazebo reference="a"><mu1>1</mu1><![CDATA[ <!-- ]]></gazebo>
  <transmission name="t"/>
</robot>
