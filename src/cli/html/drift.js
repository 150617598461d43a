/* global byId, swatch, count, figure, colour, whereabouts, addShape, roundTicks, PLOT_MARGIN */
/* exported showDrift */
"use strict";

const DRIFT_SERIES = [{key: "allowed", label: "what rounding and inputs explain", colour: "unobserved"},
    {key: "error", label: "error of the output", colour: "tolerated"}];
const LABEL_WIDTH = 130;

/* Outputs are evenly spaced. Those that are equal lie on a line below the smallest error. */
function drawDriftAxes(curve) {
    const {clientWidth: width, clientHeight: height} = byId("plot");
    const {left, right, top, bottom} = PLOT_MARGIN;
    const powers = curve.flatMap((point) => [point.error, point.allowed]).filter((error) => error > 0).map(Math.log10);
    const lowest = Math.floor(Math.min(-1, ...powers)) - 1, highest = Math.floor(Math.max(-1, ...powers)) + 1;
    const x = (index) => left + (index + 0.5) / curve.length * (width - left - right);
    const y = (power) => top + (highest - power) / (highest - lowest) * (height - top - bottom);
    for (const power of [lowest, ...roundTicks(lowest + 1, highest)]) {
        addShape("path", {d: `M${left} ${y(power)}H${width - right}`, stroke: colour("rule")});
        addShape("text", {x: left - 8, y: y(power) + 4, "text-anchor": "end"}, power === lowest ? "equal" : `1e${power}`);
    }
    let free = 0;
    curve.forEach(({module, launch}, index) => {
        if (x(index) < free || x(index) + LABEL_WIDTH > width || (module && module === curve[index - 1]?.module))
            return;
        free = x(index) + LABEL_WIDTH;
        addShape("path", {d: `M${x(index)} ${height - bottom}v18`, stroke: colour("rule")});
        addShape("text", {x: x(index) + 3, y: height - bottom + 17},
            module ? module.replace(/^.+(.{17})$/, "…$1") : launch ? `launch ${count(launch)}` : "");
    });
    addShape("text", {x: (width + left) / 2, y: height - 4, "text-anchor": "middle"}, "outputs, in A's order");
    return {x, y: (error) => y(error > 0 ? Math.log10(error) : typeof error === "string" ? highest : lowest)};
}

function drawDrift(curve) {
    const plot = byId("plot"), floor = plot.clientHeight - PLOT_MARGIN.bottom;
    plot.replaceChildren();
    const {x, y} = drawDriftAxes(curve), jump = curve.findIndex((point) => point.jump);
    for (const series of DRIFT_SERIES) {
        const places = curve.map((point, index) => `${x(index)} ${y(point[series.key])}`);
        addShape("path", {fill: "none", stroke: colour(series.colour), "stroke-width": 1.5, d: `M${places.join("L")}`});
    }
    if (jump >= 0)
        addShape("circle", {cx: x(jump), cy: y(curve[jump].error), r: 6, fill: colour("different")});
    const cursor = addShape("path", {stroke: colour("faint"), "stroke-dasharray": "3 3"});
    function read(index) {
        const point = curve[index];
        cursor.setAttribute("d", `M${x(index)} 0V${floor}`);
        byId("plot-reading").textContent = [point.launch && `Launch ${count(point.launch)}`, whereabouts({context: point}),
            point.operator || point.kernel].filter(Boolean).join(", ") +
            `: error ${figure(point.error)}, in its inputs ${figure(point.input_error)}`;
    }
    read(jump >= 0 ? jump : curve.length - 1);
    plot.onpointermove = (event) =>
        read(Math.max(0, Math.min(curve.length - 1, Math.round((event.offsetX - x(0)) / (x(1) - x(0))))));
}

function showDrift({curve = []}) {
    if (!curve.length)
        return;
    byId("growth").hidden = false;
    byId("route").before(byId("growth"));
    byId("growth-note").textContent = "The relative distance between the outputs that were matched.";
    byId("series").append(...DRIFT_SERIES.map((series) => swatch(colour(series.colour), series.label)),
        curve.some((point) => point.jump) ? swatch(colour("different"), "the jump") : "");
    drawDrift(curve);
    addEventListener("resize", () => drawDrift(curve));
}
