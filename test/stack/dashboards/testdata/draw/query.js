// Stands in for Grafana's Prometheus data source: runs a panel's queries, and gives data frames as it does.
import { createDataFrame } from '@grafana/data';

const step = 30;

function interpolate(text, { variables, from, to }) {
  const builtIn = { __range: `${to - from}s`, __range_s: to - from, __rate_interval: `${4 * step}s`, __interval: '2m' };
  return text.replace(/\$(?:([a-z_]+)|{(\w+):pipe})/g, (reference, plain, piped) => {
    const name = plain ?? piped;
    const value = variables[name] ?? builtIn[name];
    if (value === undefined) throw Error(`no value for ${reference}`);
    return value;
  });
}

async function ask(target, view) {
  const [path, when] = target.instant ? ['query', { time: view.to }] : ['query_range', { start: view.from, end: view.to, step }];
  const response = await fetch(`/api/v1/${path}`, { method: 'POST', body: new URLSearchParams({ query: interpolate(target.expr, view), ...when }) });
  const { error, data } = await response.json();
  if (error) throw Error(`${target.expr}: ${error}`);
  return data.result;
}

function tableFrame(results, refId, valueName) {
  const labels = new Set(results.flatMap(({ metric }) => Object.keys(metric)).sort());
  const column = (name, type, pick) => ({ name, type, values: results.map(pick) });
  return createDataFrame({
    refId,
    fields: [
      column('Time', 'time', ({ value }) => value[0] * 1000),
      ...[...labels].map((label) => column(label, 'string', ({ metric }) => metric[label] ?? '')),
      column(valueName, 'number', ({ value }) => Number(value[1])),
    ],
  });
}

function seriesFrame({ metric, value, values }, { refId, legendFormat = '' }) {
  const samples = values ?? [value];
  const name = legendFormat.replace(/{{(\w+)}}/g, (_, label) => metric[label] ?? '');
  return createDataFrame({
    refId,
    fields: [
      { name: 'Time', type: 'time', config: { interval: step * 1000 }, values: samples.map(([at]) => at * 1000) },
      { name: 'Value', type: 'number', labels: metric, config: { displayNameFromDS: name }, values: samples.map(([, text]) => Number(text)) },
    ],
  });
}

export async function queryFrames({ targets }, view) {
  const frames = [];
  for (const target of targets) {
    const results = await ask(target, view);
    if (target.format !== 'table') {
      frames.push(...results.map((result) => seriesFrame(result, target)));
    } else if (results.length > 0) {
      frames.push(tableFrame(results, target.refId, targets.length > 1 ? `Value #${target.refId}` : 'Value'));
    }
  }
  return frames;
}
