import './styles/tokens.css';
import './styles/base.css';
import './styles/controls.css';
import './styles/content.css';
import './styles/overlays.css';
import './styles/frame.css';
import { QueryClientProvider } from '@tanstack/react-query';
import { StrictMode } from 'react';
import { createRoot } from 'react-dom/client';
import { Entrance } from './app/entrance.tsx';
import { applyTheme, theme } from './app/theme.ts';
import { cache } from './data/api.ts';

applyTheme(theme.get());
createRoot(document.getElementById('console') as HTMLElement).render(
  <StrictMode>
    <QueryClientProvider client={cache}>
      <Entrance />
    </QueryClientProvider>
  </StrictMode>,
);
