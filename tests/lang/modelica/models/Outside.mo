package Outside "The C functions of the Modelica Standard Library, declared without it"
  class OfOne
    extends ExternalObject;
    function constructor
      input Real table[:, :];
      input Integer smoothness = 1, extrapolation = 2;
      input String file = "NoName", name = "NoName", delimiter = ",";
      input Integer headers = 0, columns[:] = {2};
      output OfOne it;
      external "C" it = ModelicaStandardTables_CombiTable1D_init3(file, name, table, size(table, 1),
        size(table, 2), columns, size(columns, 1), smoothness, extrapolation, 0, delimiter, headers)
        annotation(Library = {"ModelicaStandardTables", "ModelicaIO", "ModelicaMatIO", "zlib"});
    end constructor;
    function destructor
      input OfOne it;
      external "C" ModelicaStandardTables_CombiTable1D_close(it);
    end destructor;
  end OfOne;

  class OfTwo
    extends ExternalObject;
    function constructor
      input Real table[:, :];
      input Integer smoothness, extrapolation;
      output OfTwo it;
      external "C" it = ModelicaStandardTables_CombiTable2D_init2("NoName", "NoName", table,
        size(table, 1), size(table, 2), smoothness, extrapolation, 0);
    end constructor;
    function destructor
      input OfTwo it;
      external "C" ModelicaStandardTables_CombiTable2D_close(it);
    end destructor;
  end OfTwo;

  class OfTime
    extends ExternalObject;
    function constructor
      input Real table[:, :], start, shift;
      input Integer smoothness, extrapolation, events, columns[:] = {2};
      output OfTime it;
      external "C" it = ModelicaStandardTables_CombiTimeTable_init2("NoName", "NoName", table,
        size(table, 1), size(table, 2), start, columns, size(columns, 1), smoothness, extrapolation,
        shift, events, 0);
    end constructor;
    function destructor
      input OfTime it;
      external "C" ModelicaStandardTables_CombiTimeTable_close(it);
    end destructor;
  end OfTime;

  function ofOne
    input OfOne it; input Real u; output Real y;
    external "C" y = ModelicaStandardTables_CombiTable1D_getValue(it, 1, u);
  end ofOne;

  function ofTwo
    input OfTwo it; input Real u, v; output Real y;
    external "C" y = ModelicaStandardTables_CombiTable2D_getValue(it, u, v);
  end ofTwo;

  function ofTime
    input OfTime it; input Real t, next, previous; output Real y;
    external "C" y = ModelicaStandardTables_CombiTimeTable_getValue(it, 1, t, next, previous);
  end ofTime;

  function nextEvent
    input OfTime it; input Real t; output Real y;
    external "C" y = ModelicaStandardTables_CombiTimeTable_nextTimeEvent(it, t);
  end nextEvent;

  function solve
    input Real A[:, :], b[:]; output Real x[size(b, 1)] = b; output Integer info;
  protected
    Real work[size(b, 1), size(b, 1)] = A;
    Integer n = size(b, 1), pivots[size(b, 1)];
    external "FORTRAN 77" dgesv(n, 1, work, n, pivots, x, n, info);
  end solve;

  function substring
    input String s; input Integer first, last; output String part;
    external "C" part = ModelicaStrings_substring(s, first, last);
  end substring;

  function print
    input String s;
    external "C" ModelicaInternal_print(s, "");
  end print;

  function path
    input String s; output String full;
    external "C" full = ModelicaInternal_fullPathName(s);
  end path;

  function small
    input Integer old[2]; output Real y; output Integer new[2];
    external "C" ModelicaRandom_xorshift64star(old, new, y) annotation(Library = "ModelicaExternalC");
  end small;

  function large
    input Integer old[4]; output Real y; output Integer new[4];
    external "C" ModelicaRandom_xorshift128plus(old, new, y);
  end large;

  function hash
    input String s; output Integer y;
    external "C" y = ModelicaStrings_hashString(s);
  end hash;

  model Noise
    Integer a[2](start = {hash("a name"), -7}, each fixed = true);
    Integer b[4](start = {1, -2, hash(""), 2147483647}, each fixed = true);
    discrete Real y(start = 0, fixed = true), z(start = 0, fixed = true);
  equation
    when sample(0.0013, 0.0071) then (y, a) = small(pre(a)); (z, b) = large(pre(b)); end when;
  end Noise;

  model One
    parameter Integer smoothness, extrapolation;
    parameter Real table[:, :] = [-1, 2; 0, 0.5; 0.3, 0.4; 1, 0.4; 1.2, 3; 2.5, 3.5; 3, 2];
    parameter OfOne it = OfOne(table, smoothness, extrapolation);
    Real y = ofOne(it, 11.03*time - 4.01);
  end One;

  model Two
    parameter Integer smoothness, extrapolation;
    parameter Real table[:, :] = [0, -1, 0.5, 2; 0, 1, 3, 2; 1, 0, -2, 4; 1.5, 5, 1, 1];
    parameter OfTwo it = OfTwo(table, smoothness, extrapolation);
    Real y = ofTwo(it, 3.1*time - 0.803, 0.4 + 2.7*sin(40*time));
  end Two;

  model Timed
    parameter Integer smoothness, extrapolation, events = 1;
    parameter Real table[:, :] = [0, 1; 0.051, 2; 0.102, 1.5; 0.2, -1; 0.253, 0; 0.3107, 1];
    parameter OfTime it = OfTime(table, 0.0731, 0.1513, smoothness, extrapolation, events);
    discrete Real next(start = 0, fixed = true);
    Real y = ofTime(it, time, next, pre(next)), area(start = 0, fixed = true);
  equation
    der(area) = y;
    when {time >= pre(next), initial()} then next = nextEvent(it, time); end when;
  end Timed;

  model All
    Noise noise;
    One one[18](smoothness = {1 + div(i, 3) for i in 0:17}, extrapolation = {1 + mod(i, 3) for i in 0:17});
    One short[2](each table = [0, 1; 2, 4], each smoothness = 2, extrapolation = {1, 2});
    Two two[6](smoothness = {1, 1, 1, 3, 3, 3}, extrapolation = {1, 2, 3, 1, 2, 3});
    Timed timed[12](smoothness = {1 + div(i, 3) for i in 0:11}, extrapolation = {1 + mod(i, 3) for i in 0:11});
    Timed jumps[6](each table = [0, 0; 0.1, 1; 0.1, 3; 0.2, 2; 0.3107, 2; 0.3107, 5], each smoothness = 1,
      extrapolation = {1, 2, 3, 1, 2, 3}, events = {1, 1, 1, 2, 2, 2});
  end All;
end Outside;
