# @package model
screen: 10
hidden: 4
space: {screen: null, hidden: null}
