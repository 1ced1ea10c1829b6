import { unescape as percentDecode } from 'node:querystring';

export interface Match {
  routeKey: string;
  pathParameters?: Record<string, string>;
}

export type Router = (method: string, path: string) => Match | undefined;

/** Picks among route keys as API Gateway does. */
export function router(routeKeys: Iterable<string>): Router {
  const routes = [...routeKeys]
    .sort((left, right) => specificity(right) - specificity(left))
    .map((routeKey) => ({ routeKey, pattern: patternOf(routeKey) }));

  return (method, path) => {
    const line = `${method} ${path}`;
    const route = routes.find(({ pattern }) => pattern.test(line));
    const groups = route?.pattern.exec(line)?.groups;
    const decoded = groups && Object.entries(groups).map(([name, value]) => [name, percentDecode(value)]);
    return route && { routeKey: route.routeKey, pathParameters: decoded && Object.fromEntries(decoded) };
  };
}

const patternOf = (routeKey: string): RegExp =>
  routeKey === '$default'
    ? /^/
    : new RegExp(`^${routeKey.replaceAll('.', '\\.').replace(/\{(\w+)\}/g, '(?<$1>[^/]+)')}$`);

/** A literal segment beats a variable, and anything beats `$default`. */
const specificity = (routeKey: string): number =>
  routeKey.split('/').filter((segment) => !/^[{$]/.test(segment)).length;
