// Puts the workbench together.
import { Session } from "./session.ts";
import { catalog } from "./ui/catalog.ts";
import { header } from "./ui/header.ts";
import { Inspector } from "./ui/inspector.ts";
import { findings, log, programs } from "./ui/lists.ts";
import { splitter, Tabs } from "./ui/panels.ts";
import { plots } from "./ui/plots.ts";
import { SourcePane } from "./ui/source.ts";
import { Tree } from "./ui/tree.ts";
import { Viewport } from "./ui/viewport.ts";

const session = new Session();
const viewport = new Viewport(session);
const side = new Tabs("side", [
  new Tree(session),
  catalog(session, () => viewport.view?.dropPoint()),
]);
const charts = plots(session);
const source = new SourcePane(session);
const dock = new Tabs("dock", [findings(session), charts, programs(session), source, log(session)]);
session.opened.listen(() => dock.show(source));
session.plotted.listen(() => dock.show(charts));

document.body.append(
  header(session),
  side.element,
  viewport.element,
  dock.element,
  new Inspector(session).element,
  splitter("left"),
  splitter("right"),
  splitter("bottom"),
);
session.start();
