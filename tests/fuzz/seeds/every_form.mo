model Input "Most of the language"
  import Input.Lib.*;
  package Lib
    constant Real g = 9.81;
    type Mode = enumeration(low, high);
    type Volts = Real(unit = "V", min = -100);
    connector Pin Volts v; flow Real i; stream Real h; end Pin;
    operator record Pair
      Real a, b;
      operator function '+' input Pair x, y; output Pair z = Pair(x.a + y.a, x.b + y.b); end '+';
    end Pair;
    partial model Base Pin p; outer Real level; equation p.h = 1; end Base;
    model Source extends Base; equation p.v = sin(time) + level; end Source;
    model Load extends Base; parameter Real R = 2; equation p.v = R*p.i + inStream(p.h); end Load;
    function root
      input Real a; input Integer n = 3; output Real x = a; output Integer k = 0;
    protected
      Real t[:];
    algorithm
      t := {i^2 for i in 1:n};
      while abs(x*x - a) > 1e-9 loop
        x := (x + a/x)/2; k := k + 1;
        if k > t[end] then break; elseif x < 0 then return; end if;
      end while;
    end root;
  end Lib;
  model Holder replaceable Source s constrainedby Base; Load l[2](each R = 3) if true;
  equation
    for j loop connect(s.p, l[j].p); end for;
  end Holder;
  inner Real level = if time > 0.2 then 2 else 1;
  Holder holder(redeclare Source s);
  parameter Real A[2, 2] = [1, 2; 3, 4], free(fixed = false);
  input Real u = 1;
  Real x(start = 0.6, fixed = true), y(start = -0.8), f, z[2], r, late = delay(x, 0.1);
  Pair sum = Pair(x, y) + Pair(1, u);
  Mode mode(start = Mode.low);
  Integer n, k;
  String text = "x = " + String(x, significantDigits = 3);
initial equation
  free = 2*x;
equation
  der(der(x)) = -f*x; der(der(y)) = -f*y - g; x^2 + y^2 = 1;
  A*z = {free, mod(time, 0.3)} .* cos({x, z[1]/9});
  (r, k) = root(2 + x);
  when sample(0, 0.1) then n = pre(n) + 1; end when;
  assert(noEvent(r > 0), text, AssertionLevel.warning);
algorithm
  when {x < 0, initial()} then mode := Mode.high; elsewhen n > 7 then terminate("done"); end when;
  annotation(experiment(StopTime = 1));
end Input;
