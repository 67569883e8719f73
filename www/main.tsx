import { render } from "preact";
import { App } from "./components/app";
import "./styles/base.css";
import "./styles/welcome.css";
import "./styles/report.css";
import "./styles/findings.css";
import "./styles/legend.css";
import "./styles/table.css";
import "./styles/chart.css";
import "./styles/control.css";
import "./styles/menu.css";

render(<App />, document.body.appendChild(document.createElement("div")));
