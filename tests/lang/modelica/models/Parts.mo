package Parts "Components for the test models"
  connector Pin
    Real v(unit = "V");
    flow Real i(unit = "A");
  end Pin;

  partial model TwoPin
    Pin p, n;
    Real v = p.v - n.v;
    Real i = p.i;
  equation
    p.i + n.i = 0;
  end TwoPin;

  model Ground
    Pin p;
  equation
    p.v = 0;
  end Ground;

  model Resistor
    extends TwoPin;
    parameter Real R = 1;
  equation
    v = R*i;
  end Resistor;

  model Capacitor
    extends TwoPin;
    parameter Real C = 1;
  equation
    i = C*der(v);
  end Capacitor;

  model Inductor
    extends TwoPin;
    parameter Real L = 1;
  equation
    v = L*der(i);
  end Inductor;

  model Sine
    extends TwoPin;
    parameter Real amplitude = 10, frequency = 2;
  equation
    v = amplitude*sin(8*atan(1)*frequency*time + 0.1);
  end Sine;

  model IdealDiode
    extends TwoPin;
    Boolean off(start = true);
  protected
    Real s;
  equation
    off = s < 0;
    v = s*(if off then 1 else 1e-3);
    i = s*(if off then 1e-5 else 1);
  end IdealDiode;

  model Diode
    extends TwoPin;
  equation
    i = 1e-9*(exp(v/0.04) - 1) + v/1e6;
  end Diode;

  connector Flange
    Real phi;
    flow Real tau;
  end Flange;

  model Inertia
    parameter Real J = 1;
    Flange a, b;
    Real phi = a.phi, w = der(phi);
  equation
    b.phi = phi;
    J*der(w) = a.tau + b.tau;
  end Inertia;

  model Gear
    parameter Real ratio = 3;
    Flange a, b;
  equation
    a.phi = ratio*b.phi;
    0 = ratio*a.tau + b.tau;
  end Gear;

  connector FluidPort
    Real p;
    flow Real m;
    stream Real h;
  end FluidPort;

  model Tank
    FluidPort port;
    Real mass(start = 1, fixed = true), h(start = 0, fixed = true);
  equation
    port.p = mass;
    port.h = h;
    der(mass) = port.m;
    der(mass*h) = port.m*actualStream(port.h) + 20;
  end Tank;

  model Pipe
    parameter Real k = 1;
    FluidPort a, b;
  equation
    a.m = k*(a.p - b.p);
    a.m + b.m = 0;
    a.h = inStream(b.h);
    b.h = inStream(a.h);
  end Pipe;
end Parts;
