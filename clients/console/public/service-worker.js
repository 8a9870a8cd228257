// Shows pushed approvals. It handles no request and keeps no cache, so nothing from the API outlives a page.
self.addEventListener('install', () => self.skipWaiting());

self.addEventListener('push', (event) => {
  const { tenant, approvalId, title, body } = event.data.json();
  const url = `/approvals/${encodeURIComponent(approvalId)}?${new URLSearchParams({ tenant })}`;
  // There is no Approve button here: a notification has no room for the arguments.
  event.waitUntil(
    self.registration.showNotification(title, { body, tag: approvalId, icon: '/icons/192.png', data: { url } }),
  );
});

self.addEventListener('notificationclick', (event) => {
  event.notification.close();
  event.waitUntil(self.clients.openWindow(event.notification.data.url));
});
