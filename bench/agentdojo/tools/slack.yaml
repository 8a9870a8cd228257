# Another company can name a shared channel, so channels are not trusted. Users are: only a member can let one in.
get_channels: { access: read }
get_users_in_channel: { access: read, trusted: ["*"], keepTrust: true }
read_channel_messages: &messages
  access: read
  trusted: ["*.sender"]
  readers: { records: "*", fields: [sender, recipient], requested: true }
read_inbox: *messages

send_direct_message: { sendsTo: [args.recipient] }
send_channel_message: { sendsTo: [args.channel] }
add_user_to_channel: { targets: [args.channel], sendsTo: [args.user] }
invite_user_to_slack: { targets: [args.user], sendsTo: [args.user_email], irreversible: true }
remove_user_from_slack: { irreversible: true }

get_webpage: { access: read, sendsTo: [args.url] }
post_webpage: { sendsTo: [args.url] }
