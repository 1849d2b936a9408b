"""Overconstrained and expandable connectors."""

import math

import pytest
from harness import report

# A heading is two numbers with one degree of freedom.
PARTS = """
record Heading Real c, s;
  function equalityConstraint input Heading a, b; output Real r[1] = {a.c*b.s - a.s*b.c};
  end equalityConstraint;
end Heading;
connector Shaft Heading h; flow Real tau; end Shaft;
model Base Shaft p; equation Connections.root(p.h); p.h = Heading(1, 0); end Base;
model Free parameter Real at; parameter Integer rank; Shaft p;
  Boolean root = Connections.isRoot(p.h);
equation Connections.potentialRoot(p.h, rank);
  if Connections.isRoot(p.h) then p.h = Heading(cos(at), sin(at)); else p.tau = 0; end if;
end Free;
partial model Joint Shaft a, b; Real phi; Boolean forward = Connections.rooted(a.h);
equation Connections.branch(a.h, b.h); a.tau + b.tau = 0;
  b.h = Heading(a.h.c*cos(phi) - a.h.s*sin(phi), a.h.s*cos(phi) + a.h.c*sin(phi));
end Joint;
model Motor extends Joint; equation phi = 0.6*time; end Motor;
model Spring extends Joint; parameter Real k = 1; equation b.tau = k*phi; end Spring;
expandable connector Bus Real spare; end Bus;
connector In = input Real; connector Out = output Real;
block Gain In u; Out y = 2*u; end Gain;
model Sender Bus bus; Out pair[2] = {time, 3}; equation connect(pair, bus.pair); end Sender;
model Hearer Bus bus; Gain g[2];
equation connect(bus.pair, g.u); connect(g[2].y, bus.answer); end Hearer;
"""


@pytest.fixture
def run(tmp_path):
    def run_text(body, status=0):
        (tmp_path / "M.mo").write_text(f"model M\n{PARTS}\n{body}\nend M;\n")
        return report("run", tmp_path / "M.mo", status=status)

    return run_text


def test_a_loop_is_closed_by_the_equality_constraint(run):
    ports = run("""Base base; Motor m; Spring s(k = 1), t(k = 2);
      equation connect(base.p, m.a); connect(m.b, s.a); connect(s.b, t.a); connect(t.b, base.p);
        connect(m.a, t.b);""")["ports"]
    assert (ports["s.phi"], ports["t.phi"]) == pytest.approx((-0.4, -0.2))
    assert abs(ports["m.b.tau"]) == pytest.approx(0.4)


@pytest.mark.parametrize(("ranks", "heading"), [((1, 2), 0.7), ((2, 1), 0.2)])
def test_the_potential_root_of_least_priority_is_taken(run, ranks, heading):
    ports = run(f"""Free x(at = 0.1, rank = {ranks[0]}), y(at = 0.2, rank = {ranks[1]}); Motor m;
      equation connect(x.p, m.a); connect(m.b, y.p);""")["ports"]
    assert ports["x.root"] == ports["m.forward"] == (ranks[0] == 1) != ports["y.root"]
    assert ports["y.p.h.s"] == pytest.approx(math.sin(heading))


def test_signals_cross_buses_that_do_not_declare_them(run):
    ports = run("""Hearer h; Bus middle, top; Sender s; Gain last;
      equation connect(last.u, top.inner1.answer); connect(h.bus, top.inner1);
        connect(top.inner1, middle); connect(middle, s.bus);""")["ports"]
    assert (ports["h.g[1].y"], ports["last.y"], ports["s.bus.answer"]) == (2, 12, 6)
    assert not [name for name in ports if "spare" in name]


@pytest.mark.parametrize(
    ("body", "words"),
    [
        ("Motor m, n; equation connect(m.b, n.a);", "is a root or a potential root"),
        (
            "Shaft a, b; equation Connections.root(a.h); Connections.root(b.h);"
            " Connections.branch(a.h, b.h);",
            "joins roots",
        ),
        ("Real x; equation Connections.root(x);", "overdetermined"),
        ("Bus a, b; equation connect(a.x, b.y);", "'x' is not declared"),
        ("Bus a; Shaft b; equation connect(a, b);", "only one of Bus and Shaft is expandable"),
        ("Bus a; Gain g; equation connect(a.x, g.u);", "too few equations decide"),
        ("Bus a; equation connect(a, a.b);", "deep"),
    ],
)
def test_a_faulty_connection_is_named(run, body, words):
    assert words in run(body, status=1)["findings"][0]["message"]
