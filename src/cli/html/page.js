/* global byId, row, showFindings, showRoute, showGrid, showTimeline, showGrowth, showDrift, showHeatMaps, showSources */
"use strict";

/* By exit status. */
const VERDICTS = {
    0: {style: "good", diff: "Same", drift: "No drift", other: "Nothing found"},
    1: {style: "bad", diff: "Different", drift: "Drifts", other: "Found"},
    3: {style: "unsure", other: "Inconclusive"},
};

function showSummary({status, kind, findings, runs = [], tolerance, version}) {
    const verdict = VERDICTS[status];
    byId("verdict").className = verdict.style;
    byId("verdict").textContent = verdict[kind] || verdict.other;
    const [headline, ...rest] = byId("report").textContent.trim().split("\n");
    byId("headline").textContent = headline.replace(/^(?:Same|Inconclusive): (.)/, (_, first) => first.toUpperCase());
    document.title = `kerntape: ${headline}`;
    byId("report").textContent = rest.join("\n").replace(/^\n+/, "");
    /* A finding leads, and the text follows its drawings. */
    if (findings.length)
        byId("source").before(byId("text"));
    byId("text-title").hidden = !findings.length;
    byId("runs").hidden = !runs.length;
    byId("runs").append(row("th", ["", "Tape", "Command", "Level", "Device"]), ...runs.map((run, side) =>
        row("td", [runs.length === 2 ? "AB"[side] : "", run.tape, run.command, run.level || "", run.device || ""])));
    if (tolerance)
        byId("tolerance").textContent = `Compared with --rtol ${tolerance.rtol} --atol ${tolerance.atol}.`;
    byId("footer").textContent = `Written by kerntape ${version}. This page loads nothing and sends nothing. ` +
        "Of the program it holds only what it can show: names, source and some values.";
}

async function showPage(data) {
    showSummary(data);
    showGrid(data, showFindings(data));
    showRoute(data);
    showGrowth(data);
    showDrift(data);
    showHeatMaps(data);
    showSources(data);
    if (data.timeline)
        await showTimeline(data);
}

/* For whoever drives the browser. */
window.drawn = showPage(JSON.parse(byId("results").textContent));
