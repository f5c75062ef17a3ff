// Lays a dashboard out on Grafana's grid. Transformations, overrides, units and the panels' bodies are Grafana's own code.
import * as grafana from '@grafana/data';
import { BigValue, GlobalStyles, PanelChrome, TimeSeries } from '@grafana/ui';
import { TableNG } from '@grafana/ui/unstable';
import React from 'react';
import { flushSync } from 'react-dom';
import { createRoot } from 'react-dom/client';
import { firstValueFrom } from 'rxjs';

import { queryFrames } from './query.js';

const theme = grafana.createTheme();
const gridColumns = 24;
const gridRow = 38;
const gutter = 8;

// A Grafana server fills these two registries as it starts.
grafana.standardTransformersRegistry.setInit(() =>
  [...new Set(Object.values(grafana.standardTransformers))].map((transformation) => ({ id: transformation.id, name: transformation.name, transformation })));
const standardOptions = ['color', 'decimals', 'displayName', 'links', 'mappings', 'max', 'min', 'noValue', 'thresholds', 'unit'];
const panelOptions = ['axisSoftMax', 'cellOptions', 'lineWidth', 'minWidth', 'showPoints', 'width'];
const fieldConfigRegistry = new grafana.FieldConfigOptionsRegistry(() =>
  [...standardOptions, ...panelOptions].map((path) => {
    const isCustom = panelOptions.includes(path);
    return { id: isCustom ? `custom.${path}` : path, name: path, path, isCustom, process: (value) => value, shouldApply: () => true };
  }));
const context = { theme, timeZone: 'utc', replaceVariables: (text) => text };

async function framesOf(panel, view) {
  const data = await firstValueFrom(grafana.transformDataFrame(panel.transformations ?? [], await queryFrames(panel, view)));
  const frames = grafana.applyFieldOverrides({ ...context, data, fieldConfigRegistry, fieldConfig: { defaults: {}, overrides: [], ...panel.fieldConfig } });
  grafana.cacheFieldDisplayNames(frames);
  for (const { config } of frames.flatMap(({ fields }) => fields)) {
    config.custom = { align: 'auto', cellOptions: { type: 'auto' }, drawStyle: 'line', ...config.custom };
  }
  return frames;
}

const bodies = {
  stat({ panel: { options, fieldConfig }, frames, size }) {
    const [first] = grafana.getFieldDisplayValues({ ...context, data: frames, fieldConfig, reduceOptions: options.reduceOptions });
    return <BigValue {...size} theme={theme} colorMode={options.colorMode} graphMode={options.graphMode} value={{ ...first.display, title: undefined }} />;
  },
  table({ panel: { options }, frames, size }) {
    return <div style={size}><TableNG {...size} data={frames[0]} cellHeight={options.cellHeight} initialSortBy={options.sortBy} /></div>;
  },
  timeseries({ panel: { options }, frames, size, view }) {
    const [from, to] = [view.from, view.to].map((seconds) => grafana.dateTime(seconds * 1000));
    return <TimeSeries {...size} frames={frames} timeZone="utc" timeRange={{ from, to, raw: { from, to } }} legend={options.legend} options={options} />;
  },
};

function Panel({ panel, frames, view }) {
  const { x, y, w, h } = panel.gridPos;
  const column = (window.innerWidth - gutter) / gridColumns;
  const place = { position: 'absolute', left: gutter + x * column, top: y * gridRow };
  if (panel.type === 'row') return <h5 style={{ ...place, padding: gutter }}>{panel.title}</h5>;
  const Body = bodies[panel.type];
  const hasData = frames.some(({ length }) => length > 0);
  return (
    <div style={place} data-panel={panel.title} data-kind={panel.type}>
      <PanelChrome title={panel.title} width={w * column - gutter} height={h * gridRow - gutter} padding={panel.type === 'timeseries' ? 'md' : 'none'}>
        {(width, height) => (
          <div data-body>
            {hasData ? <Body {...{ panel, frames, view }} size={{ width, height }} /> : (
              <div style={{ width, height, display: 'grid', placeItems: 'center', fontSize: 18, color: theme.colors.text.secondary }}>
                {panel.fieldConfig?.defaults?.noValue ?? 'No data'}
              </div>
            )}
          </div>
        )}
      </PanelChrome>
    </div>
  );
}

const root = createRoot(document.querySelector('main'));

window.drawBoard = async (board, view) => {
  flushSync(() => root.render(null));
  const loaded = await Promise.all(board.panels.map((panel) => panel.targets && framesOf(panel, view)));
  root.render(
    <grafana.ThemeContext.Provider value={theme}>
      <GlobalStyles />
      {board.panels.map((panel, i) => <Panel key={panel.id} panel={panel} frames={loaded[i]} view={view} />)}
    </grafana.ThemeContext.Provider>,
  );
};
