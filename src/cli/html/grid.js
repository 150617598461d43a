/* global byId, make, swatch, count, colour, whereabouts, OUTCOMES */
/* exported showGrid */
"use strict";

/* In the order of enum tape_phase. */
const GRID_PHASES = [undefined, "forward", "backward", "optimizer"];
const FITTING_ROWS = 24;
const MOST_ROWS = 400;

/* "a.b.c" is a module's path, and "a > b" one of ranges. */
const pathParts = (name) => name.split(name.includes(" > ") ? /(?= > )/ : /(?=\.)/);
const pathToDepth = (name, depth) => pathParts(name).slice(0, depth).join("");
const columnKey = (step, phase) => 4 * step + (phase + 3) % 4;

class Grid {
    constructor({grid, findings, kind}, reveal) {
        Object.assign(this, {grid, findings, reveal, compared: kind === "diff"});
        this.columns = [...new Map(grid.cells.map(([step, , phase]) => [columnKey(step, phase), {step, phase}]))]
            .sort(([a], [b]) => a - b);
        this.deepest = Math.max(...grid.rows.map((name) => pathParts(name).length));
    }

    rowNames(depth) {
        return [...new Set(this.grid.rows.map((name) => pathToDepth(name, depth)))];
    }

    /* By row and column: the operations of each outcome, and the findings there. */
    cells(depth) {
        const cells = new Map();
        function at(name, step, phase) {
            const key = `${columnKey(step, phase)} ${pathToDepth(name, depth)}`;
            return cells.get(key) || cells.set(key, {outcomes: [], findings: []}).get(key);
        }
        for (const [step, row, phase, ...outcomes] of this.grid.cells) {
            const cell = at(this.grid.rows[row], step, phase);
            cell.outcomes = outcomes.map((number, outcome) => number + (cell.outcomes[outcome] || 0));
        }
        this.findings.forEach(({context: {step = 0, phase, module} = {}, range = "", process}, index) => {
            if (process === this.findings[0].process)
                at(module || range, step, GRID_PHASES.indexOf(phase)).findings.push(index);
        });
        return cells;
    }

    describe(name, {step, phase}, {outcomes, findings}) {
        const total = outcomes.reduce((sum, number) => sum + number, 0);
        const parts = this.compared ? outcomes.flatMap((number, i) => number ? [`${count(number)} ${OUTCOMES[i].label}`] : [])
            : [`${count(total)} ${total === 1 ? "operation" : "operations"}`];
        if (findings.length)
            parts.push(findings.length === 1 ? "a finding" : `${count(findings.length)} findings`);
        return `${whereabouts({context: {step, phase: GRID_PHASES[phase], module: name}}) || "Elsewhere"}: ${parts.join(", ")}`;
    }

    cellElement(name, column, cell) {
        const element = make("td", cell?.findings.length ? "found" : "");
        if (!cell)
            return element;
        const worst = OUTCOMES.filter((_, i) => cell.outcomes[i]).sort((a, b) => b.weight - a.weight)[0];
        element.style.background = `var(--${this.compared && worst ? worst.colour : cell.findings.length ? "different" : "rule"})`;
        element.onpointerenter = () => byId("grid-reading").textContent = this.describe(name, column, cell);
        element.onclick = () => cell.findings.length && this.reveal(cell.findings[0]);
        if (cell.findings[0] === 0)
            element.onpointerenter();
        return element;
    }

    headings() {
        const steps = [...new Set(this.columns.map(([, {step}]) => step))].map((step) =>
            Object.assign(make("th", "", step ? count(step) : "–"),
                {colSpan: this.columns.filter(([, column]) => column.step === step).length}));
        const phases = this.columns.map(([, {phase}]) => make("th", "", GRID_PHASES[phase]?.[0] || ""));
        return [make("tr", "", make("th", "", "Step"), ...steps),
            this.columns.some(([, {phase}]) => phase) ? make("tr", "", make("th", "", "Phase"), ...phases) : ""];
    }

    draw(depth) {
        const cells = this.cells(depth), names = this.rowNames(depth);
        byId("grid-cells").replaceChildren(...this.headings(), ...names.slice(0, MOST_ROWS).map((name) =>
            make("tr", "", Object.assign(make("th", "", name || "(elsewhere)"), {title: name}),
                ...this.columns.map(([key, column]) => this.cellElement(name, column, cells.get(`${key} ${name}`))))));
        const [first, last] = [this.columns[0], this.columns.at(-1)].map(([, {step}]) => step);
        byId("grid-note").textContent = [
            first > 1 || last < this.grid.last_step
                ? `Steps ${count(Math.max(first, 1))} to ${count(last)} of ${count(this.grid.last_step)}.` : "",
            this.grid.cut || names.length > MOST_ROWS ? "Some rows or later cells are left out." : "",
            this.columns.some(([, {phase}]) => phase) ? "The phases are forward, backward and optimizer." : "",
            "A dot marks a finding. Point at a cell to read it.",
        ].join(" ");
    }
}

function showGrid(data, reveal) {
    if (data.grid.cells.length < 2)
        return;
    const grid = new Grid(data, reveal), input = byId("grid-depth");
    let depth = 1;
    while (depth < grid.deepest && grid.rowNames(depth + 1).length <= FITTING_ROWS)
        depth++;
    Object.assign(input, {max: grid.deepest, value: depth, oninput: () => grid.draw(Number(input.value))});
    input.parentElement.hidden = grid.deepest < 2;
    byId("grid").hidden = false;
    if (grid.compared)
        byId("grid-legend").append(...OUTCOMES.filter((_, i) => data.grid.cells.some((cell) => cell[3 + i]))
            .map((outcome) => swatch(colour(outcome.colour), outcome.label)));
    grid.draw(depth);
}
