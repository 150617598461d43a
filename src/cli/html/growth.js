/* global byId, swatch, count, figure, colour */
/* exported showGrowth, addShape, roundTicks, PLOT_MARGIN */
"use strict";

const SERIES = [{key: "absolute", colour: "tolerated"}, {key: "relative", colour: "doubt"}];
const PLOT_MARGIN = {left: 52, right: 24, top: 12, bottom: 40};

function addShape(tag, attributes, text = "") {
    const shape = document.createElementNS(byId("plot").namespaceURI, tag);
    for (const [name, value] of Object.entries(attributes))
        shape.setAttribute(name, value);
    shape.textContent = text;
    return byId("plot").appendChild(shape);
}

/* Whole numbers from `low` to `high`, at a round step. */
function roundTicks(low, high) {
    const scale = 10 ** Math.floor(Math.log10(Math.max(1, (high - low) / 6)));
    const step = scale * [1, 2, 5, 10].find((factor) => (high - low) / (scale * factor) <= 8);
    const first = Math.ceil(low / step);
    return Array.from({length: Math.floor(high / step) - first + 1}, (_, i) => (first + i) * step);
}

/* A logarithmic axis has no place for zero, nor for the text that stands for an infinity. */
const isPlottable = (error) => typeof error === "number" && error > 0;

function drawAxes(points) {
    const {clientWidth: width, clientHeight: height} = byId("plot");
    const {left, right, top, bottom} = PLOT_MARGIN;
    const powers = points.flatMap((point) => SERIES.map(({key}) => point[key]))
        .filter(isPlottable).map(Math.log10);
    const lowest = Math.floor(Math.min(...powers)), highest = Math.floor(Math.max(...powers)) + 1;
    const launches = points.map((point) => point.launch);
    const first = Math.min(...launches) - 0.5, last = Math.max(...launches) + 0.5;
    const x = (launch) => left + (launch - first) / (last - first) * (width - left - right);
    const y = (power) => top + (highest - power) / (highest - lowest) * (height - top - bottom);
    for (const power of roundTicks(lowest, highest)) {
        addShape("path", {d: `M${left} ${y(power)}H${width - right}`, stroke: colour("rule")});
        addShape("text", {x: left - 8, y: y(power) + 4, "text-anchor": "end"}, `1e${power}`);
    }
    for (const launch of roundTicks(first, last))
        addShape("text", {x: x(launch), y: height - bottom + 17, "text-anchor": "middle"}, count(launch));
    addShape("text", {x: (width + left) / 2, y: height - 4, "text-anchor": "middle"}, "launch in A");
    return {x, y: (error) => y(Math.log10(error))};
}

function drawGrowth(points, names, tolerance) {
    const plot = byId("plot");
    plot.replaceChildren();
    const {x, y} = drawAxes(points);
    for (const series of SERIES) {
        const places = [], lines = new Map();
        for (const point of points.filter((each) => isPlottable(each[series.key]))) {
            places.push(`${x(point.launch)} ${y(point[series.key])}`);
            lines.set(point.kernel, (lines.has(point.kernel) ? `${lines.get(point.kernel)}L` : "M") + places.at(-1));
        }
        const stroke = {fill: "none", stroke: colour(series.colour), "stroke-linecap": "round"};
        addShape("path", {...stroke, opacity: 0.5, d: [...lines.values()].join("")});
        addShape("path", {...stroke, "stroke-width": places.length > 300 ? 2 : 5,
            d: places.map((place) => `M${place}h0`).join("")});
    }
    const exceeding = tolerance && points.find((point) => point.beyond);
    if (exceeding)
        addShape("path", {stroke: colour("different"), d: `M${x(exceeding.launch)} 0V${plot.clientHeight - PLOT_MARGIN.bottom}`});
    const cursor = addShape("path", {stroke: colour("faint"), "stroke-dasharray": "3 3"});
    function read(point) {
        cursor.setAttribute("d", `M${x(point.launch)} 0V${plot.clientHeight - PLOT_MARGIN.bottom}`);
        byId("plot-reading").textContent = `Launch ${count(point.launch)}, ${names[point.kernel - 1][0]}: ` +
            `differing ${count(point.differing)}, absolute ${figure(point.absolute)}, relative ${figure(point.relative)}`;
    }
    read(points.find((point) => point.beyond) || points[points.length - 1]);
    plot.onpointermove = (event) => {
        const distance = (point) => Math.abs(x(point.launch) - event.offsetX);
        read(points.reduce((best, point) => distance(point) < distance(best) ? point : best));
    };
}

function showGrowth({growth = [], names, tolerance}) {
    /* One point shows no growth, and the values below say more about it. */
    if (growth.filter((point) => isPlottable(point.absolute)).length < 2)
        return;
    byId("growth").hidden = false;
    byId("series").append(...SERIES.map((series) => swatch(colour(series.colour), series.key)),
        tolerance && growth.some((point) => point.beyond) ? swatch(colour("different"), "first beyond the tolerance") : "");
    drawGrowth(growth, names, tolerance);
    addEventListener("resize", () => drawGrowth(growth, names, tolerance));
}
